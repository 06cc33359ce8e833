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

function taskSuffix({ jobId, stage, task }: AttemptName): string {
  return `${jobId.replace(/^job_/, "")}_${stage[0]}_${String(task).padStart(6, "0")}`;
}

export function taskId(name: AttemptName): string {
  return `task_${taskSuffix(name)}`;
}

export function attemptId(name: AttemptName): string {
  return `attempt_${taskSuffix(name)}_${name.attempt}${name.piece === undefined ? "" : `.${name.piece}`}`;
}

export function partName({ task }: AttemptName): string {
  return `part-${String(task).padStart(5, "0")}`;
}
