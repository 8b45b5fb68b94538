// The diagnostics that the editor has. It keeps one list for each file, which two pipelines may share.
import path from 'node:path';
import type * as lsp from 'vscode-languageserver';
import type { Diagnostic, Report, RunContext } from '../pipeline';
import { converterFor } from './convert';
import { type Editor, keyOf } from './editor';
import type { Project } from './project';

export interface Problems {
  /** The editor moves a file's diagnostics as it is typed in, so they are sent again even if they are the same. */
  edited(project: Project, file: string): void;
  /** The files that differ from what was sent. */
  outdated(project: Project, report: Report): string[];
  /** Gives the function that sends one file's diagnostics, of the project as it is now. */
  sender(project: Project): (file: string, found?: Diagnostic[]) => Promise<void> | undefined;
  clear(project: Project): void;
}

interface Sent {
  /** These three are what `converted` was made from. */
  found?: Diagnostic[];
  text?: string;
  context?: RunContext;
  converted: lsp.Diagnostic[];
  isEdited?: boolean;
}

export function createProblems(
  editor: Editor,
  send: (params: lsp.PublishDiagnosticsParams) => Promise<void>,
): Problems {
  const sent = new Map<Project, Map<string, Sent>>();
  /** By the key of a file's path. */
  const shown = new Map<string, Map<Project, lsp.Diagnostic[]>>();

  function filesOf(project: Project): Map<string, Sent> {
    const files = sent.get(project) ?? new Map<string, Sent>();
    sent.set(project, files);
    return files;
  }

  function show(project: Project, file: string, converted: lsp.Diagnostic[]): Promise<void> {
    const absolute = path.join(project.root, file);
    const lists = shown.get(keyOf(absolute)) ?? new Map<Project, lsp.Diagnostic[]>();
    if (converted.length) lists.set(project, converted);
    else lists.delete(project);
    if (lists.size) shown.set(keyOf(absolute), lists);
    else shown.delete(keyOf(absolute));
    const distinct = new Map([...lists.values()].flat().map((one) => [JSON.stringify([one.range, one.message]), one]));
    const takesVersion = editor.capabilities().textDocument?.publishDiagnostics?.versionSupport;
    const version = takesVersion ? editor.document(absolute)?.version : undefined;
    return send({ uri: editor.uriOf(absolute), version, diagnostics: [...distinct.values()] });
  }

  return {
    edited(project, file) {
      const files = filesOf(project);
      files.set(file, { converted: files.get(file)?.converted ?? [], isEdited: true });
    },
    outdated(project, { diagnostics, pipeline }) {
      const files = filesOf(project);
      const { context } = project.snapshot();
      const outdated: string[] = [];
      for (const [file, before] of files) {
        const found = diagnostics.get(file);
        const isSame =
          found && before.found === found && before.context === context && before.text === pipeline.text(file);
        if (!isSame) outdated.push(file);
      }
      for (const file of diagnostics.keys()) if (!files.has(file)) outdated.push(file);
      return outdated;
    },
    sender(project) {
      const files = filesOf(project);
      const { pipeline, context } = project.snapshot();
      const convert = converterFor(project);
      return (file, found = []) => {
        const before = files.get(file);
        const converted = found.map(convert.diagnostic);
        if (found.length) files.set(file, { found, text: pipeline.text(file), context, converted });
        else files.delete(file);
        const isNews = before?.isEdited || JSON.stringify(before?.converted ?? []) !== JSON.stringify(converted);
        return isNews ? show(project, file, converted) : undefined;
      };
    },
    clear(project) {
      for (const file of filesOf(project).keys()) void show(project, file, []);
      sent.delete(project);
    },
  };
}
