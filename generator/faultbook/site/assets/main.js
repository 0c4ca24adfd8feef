import { startActions, writeDownloads } from "./actions.js";
import { revealAnchor, startAnchors } from "./anchors.js";
import { startBrowse } from "./browse.js";
import { startHeaderSearch } from "./header.js";
import { startPalette } from "./palette.js";
import { suggestCase } from "./suggestion.js";
import { startTrying } from "./try.js";
import { startYourVersion } from "./your-version.js";

function startPage() {
  revealAnchor();
  startBrowse();
  startYourVersion();
  writeDownloads();
}

document.documentElement.classList.add("fb-js");
startPalette();
startActions();
startAnchors();
startTrying();
startHeaderSearch();
suggestCase();
// With instant navigation, Material swaps the content and announces each new page here.
if (window.document$) window.document$.subscribe(startPage);
else startPage();
