import * as vscode from 'vscode';

/** As much of the Python extension's API as is used. */
interface PythonApi {
  environments?: { getActiveEnvironmentPath(resource: vscode.Uri): { path: string } | undefined };
}

export const PYTHON_SETTING = 'sqldag.python';

/** Our setting, or else the interpreter that is selected in the Python extension. With neither, the PATH decides. */
export async function pythonFor(file: vscode.Uri): Promise<string | undefined> {
  const named = vscode.workspace.getConfiguration(undefined, file).get<string>(PYTHON_SETTING)?.trim();
  if (named) return named;
  try {
    const api = await vscode.extensions.getExtension<PythonApi>('ms-python.python')?.activate();
    const selected = api?.environments?.getActiveEnvironmentPath(file)?.path;
    // It says just `python` until one is selected.
    return selected === 'python' ? undefined : selected;
  } catch {
    return undefined;
  }
}
