// The files that `preview_macro` names.

import { type Diagnostic, diagnostic } from '../../base';
import type { Macro } from '../../config';
import { namesDefinedIn, type Pipeline } from '../../project';
import { problemDiagnostic } from '../../render';
import type { Check } from '../check';

export const standIns: Check = {
  pipeline(pipeline) {
    const { macros, filters } = pipeline.settings;
    return [
      ...[...macros.values()].flatMap((macro) => lintStandIn(pipeline, macro, false)),
      ...[...filters.values()].flatMap((filter) => lintStandIn(pipeline, filter, true)),
    ];
  },
};

function lintStandIn(pipeline: Pipeline, { name, standIn, declaration }: Macro, isFilter: boolean): Diagnostic[] {
  if (!standIn || !('file' in standIn)) return [];
  const file = pipeline.fileNamed(standIn.file);
  const template = pipeline.template(file);
  if (!template) {
    return [
      diagnostic('missing-template', declaration, `There is no file '${standIn.file}' for the stand-in of '${name}'.`),
    ];
  }
  if (template.problems.length) return template.problems.map((one) => problemDiagnostic(pipeline, { ...one, file }));
  // For a macro, the file as a whole may stand in for a module.
  if (!isFilter || namesDefinedIn(template).includes(name)) return [];
  return [
    diagnostic('invalid-value', declaration, `${standIn.file} has no macro '${name}' to stand in for this filter.`),
  ];
}
