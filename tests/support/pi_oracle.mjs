// Prints what Pi makes of each session. Reads [{path, keep}] on standard input.
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const load = (file) => import(pathToFileURL(`${process.argv[2]}/dist/${file}`));
const { SessionManager, buildSessionProjection } = await load("index.js");
const { prepareCompaction } = await load("core/compaction/compaction.js");

const answers = (await json(process.stdin)).map(({ path, keep }) => {
  const session = SessionManager.open(path);
  const projection = buildSessionProjection(session.getEntries(), session.getLeafId());
  const settings = { enabled: true, reserveTokens: 16384, keepRecentTokens: keep };
  const plan = prepareCompaction(session.getBranch(), settings);
  const modified = plan && [...new Set([...plan.fileOps.written, ...plan.fileOps.edited])].sort();
  return {
    entryIds: projection.entries.filter((entry) => entry.messages.length).map((entry) => entry.sourceEntry.id),
    messages: projection.messages,
    name: session.getSessionName() ?? null,
    plan: plan
      ? {
          firstKeptEntryId: plan.firstKeptEntryId,
          isSplitTurn: plan.isSplitTurn,
          tokensBefore: plan.tokensBefore,
          readFiles: [...plan.fileOps.read].filter((file) => !modified.includes(file)).sort(),
          modifiedFiles: modified,
        }
      : null,
  };
});
process.stdout.write(JSON.stringify(answers));
