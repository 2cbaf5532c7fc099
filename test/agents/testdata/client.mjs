// Lists and calls every tool of `belay mcp` with the official TypeScript client.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

const programId = "planexecutor";
const executionId = "run-1";

// Each call is a tool, its arguments, and what its reply holds. "Error" begins a refusal.
const calls = [
  ["parsePlan", { filePath: "plan.md" }, '"valid": true'],
  ["run", { plan: "plan.md", jobs: 2, dryRun: true }, "sh test.sh"],
  ["load", { programId, source: "function main() {}" }, "Error: belay runs plans"],
  ["loadFile", { programId, filePath: "@planexecutor" }, "loaded successfully"],
  ["restart", { programId }, "Execution started"],
  ["start", { programId, executionId, setCurrent: false }, "Execution started"],
  ["set_current", { executionId }, executionId],
  ["getTask", {}, "RED PHASE"],
  ["note", { text: "a discovery" }, "Noted"],
  ["submitTask", { result: "done", taskId: "red-1" }, "FIX PHASE"],
  ["status", {}, "AWAITING_COGNITIVE_RESULT"],
  ["list_executions", {}, executionId],
  ["get_execution", {}, "currentTask"],
  ["list_programs", {}, programId],
  ["server_info", {}, "belay"],
  ["delete_execution", { executionId }, "confirmationRequired"],
  ["delete_program", { programId }, "confirmationRequired"],
  ["flow_start", {}, '"stage": 0'],
  ["flow_promote", { stage: 2 }, "strict"],
  ["flow_advance", { intent: "greet", scope: "one file" }, '"stage": 1'],
  ["flow_advance", { axes: "language" }, '"stage": 2'],
  ["flow_advance", { reality: "no file" }, '"stage": 3'],
  ["flow_advance", { mismatch: "no language is named" }, '"stage": 4'],
  ["flow_ask", { title: "In English?", plain: true }, "In English?"],
  ["flow_answer", { reply: "yes" }, '"answer": "yes"'],
  ["flow_status", {}, '"stage": 4'],
];

const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => assert.fail(error);
await client.connect(new StdioClientTransport({ command: "belay", args: ["mcp"], env: process.env }));
assert.ok(client.getInstructions());

const { tools } = await client.listTools();
assert.deepEqual(new Set(tools.map((tool) => tool.name)), new Set(calls.map(([name]) => name)));

const schemas = new AjvJsonSchemaValidator();
for (const [name, args, want] of calls) {
  const checked = schemas.getValidator(tools.find((tool) => tool.name === name).inputSchema)(args);
  assert.ok(checked.valid, `${name}: ${checked.errorMessage}`);
  const { content, isError = false } = await client.callTool({ name, arguments: args });
  assert.ok(content[0].text.includes(want) && isError === want.startsWith("Error"), `${name}: ${content[0].text}`);
}
await client.close();
console.log(`${tools.length} tools listed and called`);
