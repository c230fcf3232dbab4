// Pi's built-in models, or the bodies that it would send. No request leaves this process.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [ai, job] = process.argv.slice(2);
const load = (file) => import(pathToFileURL(`${ai}/dist/${file}.js`));
const { getSupportedThinkingLevels } = await load("index");
const { getModels, getProviders, streamSimple } = await load("compat");
const refuse = () => {
  throw new Error("Not sent.");
};

const answers = [];
if (job === "models") {
  for (const model of getProviders().flatMap((provider) => getModels(provider))) {
    answers.push({ ...model, levels: getSupportedThinkingLevels(model) });
  }
} else {
  for (const { model, reasoning } of JSON.parse(readFileSync(0, "utf8"))) {
    const context = { systemPrompt: "Be brief.", messages: [{ role: "user", content: "Hello", timestamp: 1 }] };
    const onPayload = (body) => refuse(answers.push(body));
    const options = { apiKey: "key", maxTokens: 4000, reasoning: reasoning ?? undefined, fetch: refuse, onPayload };
    await streamSimple(model, context, options).result();
  }
}
process.stdout.write(JSON.stringify(answers));
