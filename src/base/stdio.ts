function writer(name: "stdout" | "stderr"): (text: string) => void {
  let stream: NodeJS.WriteStream | undefined;
  return (text) => {
    // Opened on first use, which a quiet job saves. A reader that has gone, as in `howdah ... 2>&1 | head`,
    // must not end a job half way.
    stream ??= process[name].on("error", () => undefined);
    stream.write(text);
  };
}

export const writeStdout = writer("stdout");
export const writeStderr = writer("stderr");
