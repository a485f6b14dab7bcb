# What every SkyFollower container has in common. The services of docker-compose.instances.yaml extend it.
services:
  role:
    profiles: [template]
    build:
      context: ${SKYFOLLOWER_BUILD_CONTEXT}
      dockerfile: ${SKYFOLLOWER_DOCKERFILE}
      args:
        SOURCE: ${SKYFOLLOWER_SOURCE}
    user: ${SKYFOLLOWER_UID}:${SKYFOLLOWER_GID}
    init: true
    restart: unless-stopped
    # Time to put what is in memory on disk.
    stop_grace_period: 60s
    environment:
      DATA_DIR: /data
      HTTP_HOST: 0.0.0.0
      # A loopback address in the env files means this machine, not the container.
      CONTAINER_HOST: host.docker.internal
    extra_hosts:
      - host.docker.internal:host-gateway
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local
