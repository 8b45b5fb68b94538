// Which values of a run may be written to a file.
import type { Pipeline } from '../../project';
import { isSecretName, MASK, type Masker, maskerOf, type RunContext, secretMasker, secretsInJson } from '../../render';
import { type Login, loginMasker } from '../../sqlserver';
import { withoutSecrets } from '../xcom';

type Values = Pick<RunContext, 'params' | 'variables' | 'xcoms'>;

export type SecretFilter = ReturnType<typeof secretFilter>;

export function secretFilter(pipeline: Pipeline, context: RunContext, logins: Login[]) {
  const masks = [secretMasker(pipeline, context), ...logins.map(loginMasker)];
  const mask: Masker = (text) => masks.reduce((masked, next) => next(masked), text);
  // In JSON, a secret's quotes and backslashes are escaped.
  const isOpen = (json: string): boolean =>
    [json, ...(json.match(/"(?:[^"\\]|\\.)*"/g) ?? []).map(unquoted)].every((text) => mask(text) === text);
  const openOf = (values: Record<string, string>, isSecret: (name: string, text: string) => boolean) =>
    Object.fromEntries(Object.entries(values).filter(([name, text]) => !isSecret(name, text) && isOpen(text)));
  const hasOwnSecret = (name: string, json: string): boolean => secretsInJson(name, json).length > 0;
  const keptOf = (key: string, xcom: string) =>
    withoutSecrets(xcom, (json) => hasOwnSecret(key, json) || !isOpen(json));
  const openByKey = (byKey: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(byKey)
        .map(([key, xcom]) => [key, keptOf(key, xcom)])
        .filter(([, kept]) => kept !== undefined),
    );
  const leftOut = (all: object, open: object) => Object.keys(all).filter((name) => !Object.hasOwn(open, name));

  return {
    /** Hides all secrets so far. */
    mask,
    /** The values that hold no secret, and the names of the params and variables that do. */
    open(values: Values) {
      const [params, variables] = [openOf(values.params, hasOwnSecret), openOf(values.variables, isSecretName)];
      const xcoms = Object.entries(values.xcoms).map(([task, byKey]) => [task, openByKey(byKey)] as const);
      return {
        params,
        variables,
        xcoms: Object.fromEntries(xcoms.filter(([, byKey]) => Object.keys(byKey).length > 0)),
        withheld: leftOut(values.params, params),
        withheldVariables: leftOut(values.variables, variables),
      };
    },
    /** What may be kept of an XCom. Its own secrets count as such from then on. */
    openXcom(xcom: string): string | undefined {
      const secrets = secretsInJson('', xcom);
      if (secrets.length > 0) masks.push(maskerOf(secrets));
      return keptOf('', xcom);
    },
  };
}

/** Each overridden param and variable, as in `days = 7`, with `***` for a value that holds a secret. */
export function overridesInWords(filter: SecretFilter, { params, variables }: Omit<Values, 'xcoms'>): string[] {
  const { withheld, withheldVariables } = filter.open({ params, variables, xcoms: {} });
  return [
    ...Object.entries(params).map(([name, json]) => `${name} = ${withheld.includes(name) ? MASK : json}`),
    ...Object.entries(variables).map(
      ([name, text]) => `variable ${name} = ${withheldVariables.includes(name) ? MASK : JSON.stringify(text)}`,
    ),
  ];
}

function unquoted(text: string): string {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
