import { localStorage } from "./local-storage.ts";
import type { Location, Storage } from "./storage.ts";

const STORES: Readonly<Record<string, Storage>> = { file: localStorage };

export function storageOf(location: Location): Storage {
  return STORES[location.slice(0, location.indexOf(":"))]!;
}
