import { messageOf } from "../base/errors.ts";
import { AccessDenied } from "../objects/object_store.ts";
import type { Settings } from "../runtime/settings/table.ts";
import { shellWord } from "../runtime/shell_word.ts";

/** In no table's folder, so that no reader of tables ever meets it. */
export const TABLES_PROBE = "tables/doctor-probe";

const POLICY_NAME = "skyfollower-flights";
/** AWS names the caller in a denial: "User: arn:aws:iam::123456789012:user/path/NAME is not authorized". */
const CALLER =
  /arn:[\w-]+:(?:iam|sts)::\d+:(?:user\/(?:\S+\/)?(?<user>[^\s/]+)|assumed-role\/(?<role>[^\s/]+))/;

function policyOf(bucket: string): string {
  const arn = `arn:aws:s3:::${bucket}`;
  return JSON.stringify({
    Version: "2012-10-17",
    Statement: [
      { Effect: "Allow", Action: ["s3:ListBucket"], Resource: [arn] },
      {
        Effect: "Allow",
        Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
        Resource: [`${arn}/flights/*`],
      },
      {
        Effect: "Allow",
        Action: ["s3:GetObject", "s3:PutObject", "s3:AbortMultipartUpload"],
        Resource: [`${arn}/tables/*`],
      },
      { Effect: "Allow", Action: ["s3:GetObject", "s3:PutObject"], Resource: [`${arn}/notes/*`] },
      // A table is replaced, and never deleted.
      { Effect: "Allow", Action: ["s3:DeleteObject"], Resource: [`${arn}/${TABLES_PROBE}`] },
    ],
  });
}

/** For a denial, a sentence with the command that adds a policy beside those that the account has. Else blank. */
export function howToPermit(error: unknown, settings: Settings): string {
  if (!(error instanceof AccessDenied)) return "";
  const policy = shellWord(policyOf(settings.S3_BUCKET!));
  if (settings.AWS_ENDPOINT_URL) {
    return `. On MinIO, with the mc alias of an administrator for ALIAS, run \`echo ${policy} | ` +
      `mc admin policy create ALIAS ${POLICY_NAME} /dev/stdin && ` +
      `mc admin policy attach ALIAS ${POLICY_NAME} --user ${shellWord(settings.AWS_ACCESS_KEY_ID!)}\``;
  }
  const { user = "USER", role } = CALLER.exec(messageOf(error.cause))?.groups ?? {};
  const target = role
    ? `put-role-policy --role-name ${shellWord(role)}`
    : `put-user-policy --user-name ${shellWord(user)}`;
  return `. As an administrator, run \`aws iam ${target} --policy-name ${POLICY_NAME} --policy-document ${policy}\``;
}
