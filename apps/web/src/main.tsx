import { createRoot } from "react-dom/client";

import { connect } from "./api/connection";
import { App } from "./frame/App";
import "./ui/base.css";
import "./ui/controls.css";

connect();
const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
