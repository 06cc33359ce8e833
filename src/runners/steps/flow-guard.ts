import { rangesOf } from "../../formats/split.ts";
import { namedSources } from "../../plan/named-paths.ts";
import type { Plan } from "../../plan/plan.ts";
import { originsOf } from "../../plan/shipping.ts";
import { editionOf } from "../../storage/changes.ts";
import { localLocation } from "../../storage/location.ts";
import type { Location, OutputRequest } from "../../storage/storage.ts";
import { storageOf } from "../../storage/stores.ts";
import { inputChanged } from "../local/input-watch.ts";

/** Keeps for a whole flow the promises about its files that each step keeps only for itself. */
export class FlowGuard {
  readonly #output: OutputRequest;
  /** Of the files that the flow was given, as the first step to read each saw it. */
  readonly #editions: Map<Location, string | undefined>;

  constructor(given: readonly Location[], output: OutputRequest) {
    this.#output = output;
    this.#editions = new Map(given.map((file) => [file, undefined]));
  }

  /** Throws if the step must not start. */
  async admit(plan: Plan): Promise<void> {
    this.#compareInputs(plan);
    if (this.#output.overwrite) await this.#spareSources(plan);
  }

  /** A flow may rewrite a file of its own between steps, but its result must come from one version of its input. */
  #compareInputs({ listed = [] }: Plan): void {
    for (const file of listed.filter(({ location }) => this.#editions.has(location))) {
      const edition = this.#editions.get(file.location) ?? editionOf(file);
      if (edition !== editionOf(file)) throw inputChanged(file.location, "changed");
      this.#editions.set(file.location, edition);
    }
  }

  /** A step may name paths of its own, which were not known when the flow's output was checked. */
  async #spareSources({ map, shipped, program, settings, output: own }: Plan): Promise<void> {
    const read = [...own.sources, ...map.splits.flatMap(rangesOf).map(({ file }) => file)];
    const named = namedSources(program, settings).map(localLocation);
    const sources = [...new Set(read), ...originsOf(shipped), ...named];
    await storageOf(this.#output.location).checkOutput({ ...this.#output, sources });
  }
}
