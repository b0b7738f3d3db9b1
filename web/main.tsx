import { render } from "preact";
import { App } from "./app.js";
import { watchForTokens } from "./daemon/token.js";
import { ignoreRepeatedPresses } from "./parts/repeats.js";

ignoreRepeatedPresses();
await watchForTokens();
render(<App />, document.body);
