import { launch } from "../../base/launch.ts";

export const script = launch("worker-main.js");
