/** As an exit code for a role's `stop`: start again in the same process, with the settings read anew. */
export const RESTART = 75;
