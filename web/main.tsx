import { render } from "preact";
import { App } from "./app.js";
import { watchForTokens } from "./daemon/token.js";

watchForTokens();
render(<App />, document.body);
