// The chat that other sites add with one tag: <script type="module" src="…/web/widget.js" data-key="lbp_…"></script>

import { connectTo, get } from "./api/client.js";
import { visitorSecret } from "./widget/visitor.js";
import { showWidget } from "./widget/window.js";

// A module has no `document.currentScript`.
const key = [...document.scripts].find(({ src }) => src === import.meta.url)?.dataset.key;
const [root, authorization] = [new URL("../api/v1/", import.meta.url).href, `Bearer ${key}`];
const visitor = visitorSecret();

connectTo({ root, headers: () => ({ authorization, "x-lorebase-visitor": visitor }) });
get("widget").then(showWidget, (error) =>
  // A visitor can do nothing about it, so only the site's developer is told.
  console.error(`Lorebase: no widget is shown. Check its data-key, and that the key lists ${origin}.`, error),
);
