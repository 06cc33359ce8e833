import { usageError } from "../base/errors.ts";
import { writeStdout } from "../base/stdio.ts";
import { asksForHelp } from "./help.ts";

const HELP = `Usage: howdah completion bash|zsh

Prints a script that completes Howdah's commands, options and their choices. Load it from the shell's start-up file.

Example:
  eval "$(howdah completion bash)"
`;

/** Picks from a help the choices of the option `before`, or else, for a word with a dash, the options. */
const OPTIONS_AWK = `
      /^ +-/ { option = $1; sub(/,$/, "", option); if (word ~ /^-/) print option }
      /^ +[=|] / && option == before { gsub(/[=|]/, ""); print }`;

/** Picks the flags in the usage of the first command on the `line`, or else the commands. */
const FS_AWK = `
      /^  -/ { name = $1; $1 = ""; usage[name] = usage[substr(name, 2)] = $0; names = names " " name }
      END {
        count = split(line, typed, " ")
        for (at = 1; at <= count; at++) if (typed[at] in usage) break
        if (at > count) { print names; exit }
        count = split(usage[typed[at]], parts, /[][ |]/)
        for (at = 1; at <= count; at++) if (parts[at] ~ /^-./) print parts[at]
      }`;

/** Picks the commands, of which a line may name several. */
const COMMANDS_AWK = `
      /^Commands/, /^$/ { for (at = split($2, forms, ", "); at > 0; at--) { sub(/ .*/, "", forms[at]); print forms[at] } }`;

/** The words come from the help itself, so they cannot fall behind it. With no match, the shell offers files. */
const BASH = `_howdah() {
  local word=\${COMP_WORDS[COMP_CWORD]} before=\${COMP_WORDS[COMP_CWORD-1]} line= words= names=\${COMP_WORDS[1]} at
  for ((at = 1; at < COMP_CWORD; at++)); do line="$line\${COMP_WORDS[at]} "; done
  # Bash makes a word of the = in --runner=local.
  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=\${COMP_WORDS[COMP_CWORD-2]}; fi
  case $line in
    *" -- "*) names=none ;;
    "check streaming "* | hadoop*" jar "* | hadoop*" streaming "*) names="$names streaming" ;;
    "check "*) names="check run" ;;
    hadoop*" fs "* | hadoop*" dfs "*) names=fs ;;
    hadoop*" distcp "*) names=distcp ;;
  esac
  case $COMP_CWORD,$names,$word,$before in
    *,none,*) ;;
    1,*,-*) words="--help --version" ;;
    1,* | 2,help,*) words=$(howdah --help | awk -F '  +' '${COMMANDS_AWK}') ;;
    2,completion,*) words="bash zsh" ;;
    2,hadoop,[!-]* | 3,hadoop,*,--*) words=$(howdah hadoop --help | awk -F '  +' '${COMMANDS_AWK}') ;;
    *,fs,-*) words=$(howdah fs --help | awk -v line="$line" '${FS_AWK}') ;;
    *,-*) words=$(for name in $(echo "$names"); do howdah "$name" --help; done 2>/dev/null | awk -v word="$word" -v before="$before" '${OPTIONS_AWK}' | sort -u) ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _howdah howdah
`;

const SCRIPTS = new Map([
  ["bash", BASH],
  [
    "zsh",
    `autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n${BASH}`,
  ],
]);

export async function run(args: readonly string[]): Promise<number> {
  const script = asksForHelp(args) ? HELP : SCRIPTS.get(args[0] ?? "");
  if (script === undefined)
    throw usageError("Name the shell: howdah completion bash, or howdah completion zsh.");
  writeStdout(script);
  return 0;
}
