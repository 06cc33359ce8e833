export type Stage = "map" | "reduce";

export interface AttemptName {
  readonly jobId: string;
  readonly stage: Stage;
  /** The task's number as Hadoop would give it: that of its split, or its partition. */
  readonly task: number;
  /** Set when the engine divides a task where no user code can tell. */
  readonly piece?: number;
  readonly attempt: number;
}

function taskKey({ stage, task }: AttemptName): string {
  return `${stage[0]}_${String(task).padStart(6, "0")}`;
}

/** Names an attempt within its job, as in `m_000003_0`. */
export function attemptKey(name: AttemptName): string {
  return `${taskKey(name)}_${name.attempt}${name.piece === undefined ? "" : `.${name.piece}`}`;
}

export function fullAttemptId(jobId: string, key: string): string {
  return `attempt_${jobId.replace(/^job_/, "")}_${key}`;
}

export function attemptId(name: AttemptName): string {
  return fullAttemptId(name.jobId, attemptKey(name));
}

export function taskId(name: AttemptName): string {
  return `task_${name.jobId.replace(/^job_/, "")}_${taskKey(name)}`;
}

export function partName({ task }: AttemptName): string {
  return `part-${String(task).padStart(5, "0")}`;
}
