// Moderation's part of the console.

import { h } from "../../lib/dom.js";
import { moderationPage } from "./page.js";
import { moderation } from "./report.js";

const styles = new URL("moderation.css", import.meta.url).pathname;
document.head.append(h("link", { rel: "stylesheet", href: styles }));

export const pages = [moderationPage];
export const healthSections = [moderation];
