import { createRoot } from "react-dom/client";

import { connect } from "./api/connection";
import { loadOutbox } from "./chat/outbox";
import { App } from "./frame/App";
import "./ui/base.css";
import "./ui/controls.css";

connect();
const root = document.getElementById("root");
// A chat that is still in the outbox must not be taken for a missing one. If the browser stores
// nothing, the login says so.
await loadOutbox().catch(() => undefined);
if (root) createRoot(root).render(<App />);
