const execFile = require("node:util").promisify(require("node:child_process").execFile);
const vscode = require("vscode");

// F5 without a launch.json takes the launch file beside the open kernel.
function resolveDebugConfiguration(folder, given) {
  const defaults = given.type ? {} : {
    type: "wavedbg",
    request: "launch",
    name: "wavedbg",
    program: "${fileDirname}/${fileBasenameNoExtension}.toml",
  };
  return { cwd: folder?.uri.fsPath, ...given, ...defaults };
}

async function createDebugAdapterDescriptor(session) {
  const folder = session.workspaceFolder;
  const path = vscode.workspace.getConfiguration("wavedbg", folder).get("path");
  const options = { cwd: folder?.uri.fsPath };
  // The editor itself says nothing if the command is missing.
  await execFile(path, ["--version"], options).catch(() => {
    throw new Error(`Cannot run '${path}'. Give the wavedbg command in the setting wavedbg.path.`);
  });
  return new vscode.DebugAdapterExecutable(path, ["dap"], options);
}

async function selectLane() {
  const lane = await vscode.window.showInputBox({ prompt: "The lane whose values to show" });
  if (lane) {
    const frameId = vscode.debug.activeStackItem?.frameId;
    await vscode.debug.activeDebugSession?.customRequest("setExpression", {
      expression: "$lane",
      value: lane,
      frameId,
    });
  }
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.debug.registerDebugConfigurationProvider("wavedbg", { resolveDebugConfiguration }),
    vscode.debug.registerDebugAdapterDescriptorFactory("wavedbg", { createDebugAdapterDescriptor }),
    vscode.commands.registerCommand("wavedbg.selectLane", selectLane),
  );
};
