// The two things that are compared.
import { airflowSource } from '../../jinja';
import { type Pipeline, taskReferences } from '../../project';
import { type DagExport, isTagged, type Reference, type Value, type WrittenDag } from '../written';
import { formOf, type Sources, templateText } from './template';
import { asValue, shown } from './values';
import { judge, type Verdict } from './verdict';

export type Sides = ReturnType<typeof sidesOf>;

export function sidesOf(pipeline: Pipeline, exported: DagExport, dag: WrittenDag) {
  const files = new Map(dag.files.map((file) => [shown(file.name), file]));
  const macros = [...pipeline.settings.macros].map(([name, { written = null }]) => [name, asValue(written)] as const);
  /** The text that Airflow gets for one of the pipeline's templates. */
  const shipped = (path: string): string | undefined => {
    const template = pipeline.template(path);
    return template && airflowSource(template, pipeline.resolveTask, taskReferences(pipeline, path));
  };
  const ours: Sources = { file: (name) => shipped(pipeline.fileNamed(name)), references: referencesIn(macros) };
  const theirs: Sources = {
    file: (name) => files.get(shown(name))?.text,
    references: referencesIn(Object.entries(dag.macros)),
  };
  return {
    pipeline,
    exported,
    dag,
    shipped,
    ours,
    theirs,
    fileNamed: (name: Value) => files.get(shown(name)),
    /** For an argument that holds templates. A side on which Airflow doesn't render it is plain. */
    judgeTemplates(a: Value | undefined, b: Value | undefined, isPlain: [boolean, boolean], isData = false): Verdict {
      const keyOf = (value: Value, side: 0 | 1) =>
        formOf(templateText(value) ?? '', side ? theirs : ours, { isPlain: isPlain[side] }).key;
      return judge(a, b, {
        isData,
        texts: (a, b) => (isPlain[0] === isPlain[1] && judge(a, b) === true) || keyOf(a, 0) === keyOf(b, 1),
      });
    },
  };
}

function referencesIn(macros: (readonly [string, Value])[]): Map<string, Reference> {
  return new Map(
    macros.flatMap(([name, value]) => (isTagged(value) && value.type === 'reference' ? [[name, value]] : [])),
  );
}
