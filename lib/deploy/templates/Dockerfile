# syntax=docker/dockerfile:1
#
# For linux/amd64 and linux/arm64. The build context is a checkout, or with SOURCE=bundle a folder that holds
# skyfollower.js:
#
#   docker build -f lib/deploy/templates/Dockerfile -t skyfollower .
ARG DENO_VERSION=2.9.6
ARG SOURCE=checkout

# The bundle is the same for every architecture, so it is made once, without emulation.
FROM --platform=$BUILDPLATFORM denoland/deno:${DENO_VERSION} AS checkout
WORKDIR /source
COPY deno.json deno.lock main.ts ./
COPY lib lib
COPY roles roles
COPY web web
RUN deno task bundle && cp dist/skyfollower.js /skyfollower.js

FROM scratch AS bundle
COPY skyfollower.js /skyfollower.js

FROM ${SOURCE} AS program

FROM denoland/deno:${DENO_VERSION}
COPY --from=program --chmod=644 /skyfollower.js /opt/skyfollower.js
COPY --chmod=755 <<'SCRIPT' /usr/local/bin/skyfollower
#!/bin/sh
exec deno run --no-config --no-prompt --allow-read --allow-write --allow-env --allow-net --allow-sys \
  --allow-run=mkfifo /opt/skyfollower.js "$@"
SCRIPT
RUN install -d -o deno -g deno /data
ENV DATA_DIR=/data HTTP_HOST=0.0.0.0 HTTP_PORT=8090 DENO_DIR=/tmp/deno DENO_NO_UPDATE_CHECK=1
USER deno
WORKDIR /data
EXPOSE 8090
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s --retries=3 \
  CMD ["deno", "eval", "Deno.exit((await fetch(`http://127.0.0.1:${Deno.env.get('HTTP_PORT')}/readyz`)).ok ? 0 : 1)"]
ENTRYPOINT ["skyfollower"]
CMD ["start"]
