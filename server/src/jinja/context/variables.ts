import { Problem, unfaithful } from '../problem';
import { Dict } from '../values/collections';
import { Members } from '../values/members';
import { asText, PyObject, type Value } from '../values/value';
import { loadJson } from './json';
import type { RunState } from './state';

export function variables(run: RunState): Dict {
  const accessors = { json: new VariableAccessor(run, true), value: new VariableAccessor(run, false) };
  return new Dict(Object.entries(accessors), 'var');
}

class VariableAccessor extends PyObject {
  readonly typeName = 'VariableAccessor';

  constructor(
    private readonly run: RunState,
    private readonly isJson: boolean,
  ) {
    super();
  }

  get(key: Value, fallback: Value | undefined): Value {
    const name = asText(key) ?? unfaithful("A variable's name that is not text");
    const value = this.find(name);
    if (value !== undefined) return value;
    if (fallback !== undefined) return fallback;
    if (!this.run.isAirflow3) return this.missing(name);
    return unfaithful(`get() of the missing variable '${name}'`, 'Airflow 3 gives a placeholder object; add a default');
  }

  override attribute(name: string): Value | undefined {
    // Airflow 2's accessor keeps the last value that it read under this name.
    if (name === 'var' && !this.run.isAirflow3) unfaithful("The variable 'var'", "use get('var')");
    if (name === 'get' || name.startsWith('_')) return undefined;
    const value = this.find(name);
    return value === undefined ? this.missing(name) : value;
  }

  override names(): string[] {
    return [...this.run.context.variables.keys()];
  }

  override members(): Members<VariableAccessor> {
    return MEMBERS;
  }

  override equals(other: Value): boolean {
    return this === other || (other instanceof VariableAccessor && this.run.isAirflow3);
  }

  private find(name: string): Value | undefined {
    const text = this.run.context.variables.get(name);
    if (text !== undefined) return this.isJson ? this.parsed(name, text) : text;
    const advice = "give it a value in the run context or the environment's variables";
    this.run.requireComplete(`The variable '${name}'`, advice);
    return undefined;
  }

  private parsed(name: string, text: string): Value {
    try {
      return loadJson(text, `The variable '${name}'`, `var.json.${name}`);
    } catch (thrown) {
      const isBroken = thrown instanceof Problem && thrown.kind === 'value' && this.run.isAirflow3;
      if (isBroken)
        unfaithful(`var.json.${name}`, 'it is not JSON, and Airflow 3 may take it for missing; use var.value');
      throw thrown;
    }
  }

  private missing(name: string): never {
    throw new Problem('variable_missing', `There is no variable '${name}'. For a default, use get('${name}', ...).`);
  }
}

const MEMBERS = new Members<VariableAccessor>({
  'get(key, default=...)': [
    'The variable, or the default if there is none.',
    (self, key, fallback) => self.get(key, fallback),
  ],
});
