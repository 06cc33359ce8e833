import { type VNode, render } from "preact";
import { useEffect } from "preact/hooks";
import { JobList, LatestJob } from "./job-list.tsx";
import { JobPage } from "./job-page.tsx";
import { useRoute } from "./route.ts";
import { snapshot } from "./source.ts";
import "./theme.css";
import "./parts.css";
import "./views.css";

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme
    ? dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  dispatchEvent(new Event("themechange"));
}

function focusFilter(event: KeyboardEvent): void {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  document.querySelector<HTMLInputElement>("input[type=search]")?.focus();
}

function App(): VNode {
  const { jobId, attempt } = useRoute();
  useEffect(() => scrollTo(0, 0), [jobId]);
  return (
    <>
      <nav class="top">
        <a class="brand" href="#/">
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <rect width="24" height="24" rx="6" />
            <path d="M6 8h7M9 12h9M6 16h9" />
          </svg>
          Howdah
        </a>
        {snapshot ? <span class="muted">Saved report</span> : <a href="#/">Jobs</a>}
        <button type="button" class="icon" aria-label="Switch between light and dark" onClick={switchTheme}>
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <circle cx="8" cy="8" r="6.25" fill="none" stroke="currentColor" stroke-width="1.5" />
            <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
          </svg>
        </button>
      </nav>
      <main>
        {jobId === undefined ? (
          <JobList />
        ) : jobId === "last" ? (
          <LatestJob />
        ) : (
          <JobPage key={jobId} jobId={jobId} attempt={attempt} />
        )}
      </main>
    </>
  );
}

addEventListener("keydown", focusFilter);
render(<App />, document.getElementById("app")!);
