// Debug saxpy through Microsoft's own test client: node drive.js WAVEDBG PROGRAM ARGUMENT...
const assert = require("node:assert/strict");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

async function main(wavedbg, program, ...args) {
  const client = new DebugClient(wavedbg, "dap", "wavedbg");
  client.defaultTimeout = 300_000;
  await client.start();
  const at = (line) => ({ path: program, line });
  const value = async (expression) => (await client.evaluateRequest({ expression })).body.result;
  const move = async (request, reason, line) => {
    const sent = () => client[request]({ threadId: 1 });
    await Promise.all([client.assertStoppedLocation(reason, at(line)), sent()]);
  };

  await client.hitBreakpoint({ program, args }, at(6));
  await move("nextRequest", "step", 7);
  const [frame] = (await client.stackTraceRequest({ threadId: 1 })).body.stackFrames;
  const { scopes } = (await client.scopesRequest({ frameId: frame.id })).body;
  const { variables } = (await client.variablesRequest(scopes[1])).body;
  assert.equal(variables.find(({ name }) => name === "scaled").value, "0 ... 62, step 2");
  await move("nextRequest", "step", 9);
  assert.equal(await value("y[5]"), "15");
  await move("reverseContinueRequest", "breakpoint", 6);
  assert.equal(await value("y[5]"), "5");

  await client.setBreakpointsRequest({ source: { path: program }, breakpoints: [] });
  await Promise.all([client.waitForEvent("terminated"), client.continueRequest({ threadId: 1 })]);
  await client.stop();
  console.log("finished");
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(1);
});
