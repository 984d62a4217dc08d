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

function createDebugAdapterDescriptor(session) {
  const folder = session.workspaceFolder;
  const path = vscode.workspace.getConfiguration("wavedbg", folder).get("path");
  return new vscode.DebugAdapterExecutable(path, ["dap"], { cwd: folder?.uri.fsPath });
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
