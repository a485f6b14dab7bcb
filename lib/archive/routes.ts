export * from "../history/routes.ts";
