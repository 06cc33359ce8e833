import type { ByteSink, ByteSource } from "../base/bytes.ts";

/** A normalised URI as Hadoop prints it, with nothing escaped: `file:/data/a b.txt`. */
export type Location = string;

export interface FileInfo {
  readonly location: Location;
  /** `other` is a pipe, a device or a dangling link. */
  readonly kind: "file" | "folder" | "other";
  readonly bytes: number;
}

export interface FileRange {
  readonly offset: number;
  /** Roughly. */
  readonly bytes: number;
}

export interface OutputRequest {
  readonly location: Location;
  readonly overwrite: boolean;
  readonly marksSuccess: boolean;
  /** Files that the job reads, which replacing the output must not destroy. */
  readonly sources: readonly Location[];
}

/** Publishes a job's output whole or not at all. */
export interface Committer {
  /** Where several attempts may write one file together, if the store allows that. */
  readonly sharedFolder?: Location;
  /** Names the folder that an attempt writes to. It need not exist yet. */
  startAttempt(attemptId: string): Location;
  /** Makes the attempt's files part of the output. */
  commitAttempt(attemptId: string): void;
  /** Stores everything durably, then publishes it. Returns warnings for the user. */
  commitJob(): Promise<string[]>;
  /** Removes whatever was not published. */
  cleanUp(): Promise<void>;
}

export interface Storage {
  stat(location: Location): Promise<FileInfo | undefined>;
  /** The names in a folder, sorted. */
  list(folder: Location): Promise<string[]>;
  /** Throws unless the file can be read. */
  checkReadable(file: Location): Promise<void>;
  /** Reads a range. A file that ends before `end` is an error. */
  open(file: Location, start: number, end: number): ByteSource;
  /** Creates the file and its folders. With a range, writes into a file that others write too. */
  create(file: Location, range?: FileRange): ByteSink;
  /** Throws unless a job could publish there. Changes nothing. */
  checkOutput(request: OutputRequest): Promise<void>;
  startOutput(request: OutputRequest): Promise<Committer>;
}
