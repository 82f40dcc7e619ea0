// The only blocks that are not run, each by its page and the text that it begins with.

const diagram = "It is a diagram.";

export const notRun = [
  {
    page: "README.md",
    begins: "scripts/run ",
    reason: "It builds the checkout and runs these very tests.",
  },
  {
    page: "docs/daemon.md",
    begins: "troupe daemon stop\nsystemctl ",
    reason: "It would change the service manager of whoever runs the tests.",
  },
  {
    page: "docs/deploying.md",
    begins: "git archive ",
    reason: "It needs a container engine and a registry.",
  },
  {
    page: "docs/deploying.md",
    begins: "kubectl ",
    reason: "It would change the cluster of whoever runs the tests.",
  },
  { page: "docs/daemon.md", begins: "agent ──", reason: diagram },
  { page: "docs/architecture.md", begins: "editor or agent ──", reason: diagram },
  { page: "docs/architecture.md", begins: "host ──", reason: diagram },
  { page: "docs/architecture.md", begins: "coordinator: ", reason: diagram },
];
