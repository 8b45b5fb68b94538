// dbt and Bruin, whose files need their own tool to become SQL.
import { baseName, parentOf, startOf } from '../../base';
import { below, type Conventions, having, type ToolFolder } from './tool';

const DBT_FOLDER = /^(models|macros|tests|snapshots|analyses|analysis|seeds|target|dbt_packages|dbt_modules)\//;

export function dbt({ scripts, projectFiles, traits }: ToolFolder): Conventions[] {
  const signed = new Set(having('dbt', scripts, traits));
  const refused = (at: string, files: string[], what: string): Conventions => {
    const message = `${what}, whose ref(), source() and config() only dbt can render. Here a model has 'materialize' in its header, and names another as {{ name }}.`;
    for (const file of files) signed.delete(file);
    return { refusal: { tool: 'dbt', at: startOf(at), files, message } };
  };
  const conventions = projectFiles
    .filter((file) => baseName(file) === 'dbt_project.yml')
    .flatMap((project) => {
      const folder = parentOf(project);
      const own = below(folder, scripts);
      const isInItsFolders = (file: string): boolean => DBT_FOLDER.test(folder ? file.slice(folder.length + 1) : file);
      // A project whose models have been rewritten may still have its file.
      if (!own.some((file) => signed.has(file))) return [];
      const files = own.filter((file) => signed.has(file) || isInItsFolders(file));
      return refused(project, files, 'This is a dbt project');
    });
  const [first] = signed;
  // In a single file it may be a slip, which that file's own error explains.
  return first && signed.size > 1 ? [...conventions, refused(first, [...signed], 'These are dbt models')] : conventions;
}

export function bruin({ scripts, traits }: ToolFolder): Conventions[] {
  const files = having('bruin', scripts, traits);
  const message =
    "Bruin's headers aren't read, so their 'depends' and 'materialization' would be lost. Write those as 'depends_on' and 'materialize' in a /* sqldag */ header.";
  return files[0] ? [{ refusal: { tool: 'Bruin', at: startOf(files[0]), files, message } }] : [];
}
