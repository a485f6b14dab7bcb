/** The exit code with which a role asks to be run again, with its settings read anew, in the same process. */
export const RESTART = 75;
