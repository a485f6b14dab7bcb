/** Where an import's second thread starts. */
import { expose } from "comlink";
import { JOBS } from "./jobs.ts";

expose(JOBS);
