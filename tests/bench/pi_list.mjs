// Prints how many sessions Pi lists for a project, and the seconds that the listing alone takes.
import { pathToFileURL } from "node:url";

const { SessionManager } = await import(pathToFileURL(`${process.argv[2]}/dist/index.js`));
const start = performance.now();
const sessions = await SessionManager.list(process.argv[3]);
console.log(sessions.length, (performance.now() - start) / 1000);
