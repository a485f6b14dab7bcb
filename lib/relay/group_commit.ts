export * from "../runtime/group_commit.ts";
