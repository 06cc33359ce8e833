#!/usr/bin/env node
import { launch } from "../base/launch.ts";

export const script = launch("main.js");
