// SQL Server Data Tools, whose project file says which scripts a deployment has.
import { baseName, type FileSpan, parentOf, startOf } from '../../base';
import { itemsOf } from './msbuild';
import { below, type Conventions, having, type ToolFolder } from './tool';

/** Such a project builds every script of its folder that it doesn't remove. */
const SDK_STYLE = /Microsoft\.Build\.Sql|MSBuild\.Sdk\.SqlProj/i;

export function ssdt({ scripts, projectFiles, traits, text }: ToolFolder): Conventions[] {
  const deployments = projectFiles
    .filter((file) => /\.sqlproj$/i.test(file))
    .map((project) => ({ project, steps: stepsOf(project, text(project), scripts) }))
    // A project with nothing to deploy only holds scripts for the editor.
    .filter(({ steps }) => steps.some(({ files }) => files.length));
  const deployed = new Set(deployments.flatMap(({ steps }) => steps.flatMap(({ files }) => files)));
  return deployments.map(({ project, steps }) => {
    const own = below(parentOf(project), scripts);
    const files = own.filter((file) => !deployed.has(file));
    const [withVariable] = having('sqlcmdVariable', own, traits);
    const message = `This is an SSDT project, and only its deployment fills in the $(variables) of scripts such as ${withVariable}. Publish it with SqlPackage, and keep the scripts to schedule in another folder.`;
    const doubt = `The SSDT project ${baseName(project)} doesn't deploy these`;
    return {
      orders: [{ kind: 'written', by: baseName(project), steps }],
      leftOut: [{ files, why: `${baseName(project)} doesn't deploy it`, doubt }],
      refusal: withVariable ? { tool: 'SSDT', at: startOf(project), files: own, message } : undefined,
    };
  });
}

/** The pre-deployment script, what is built, and the post-deployment script. */
function stepsOf(project: string, text: string, scripts: string[]): { files: string[]; at: FileSpan }[] {
  const items = itemsOf(project, text, scripts);
  const filesOf = (...kinds: string[]): Set<string> =>
    new Set(items.flatMap(({ kind, files }) => (kinds.includes(kind) ? files : [])));
  const placeOf = (wanted: string): FileSpan => items.find(({ kind }) => kind === wanted)?.at ?? startOf(project);
  const unbuilt = filesOf('None Include', 'PreDeploy Include', 'PostDeploy Include');
  const implied = SDK_STYLE.test(text) ? below(parentOf(project), scripts).filter((file) => !unbuilt.has(file)) : [];
  const removed = filesOf('Build Remove');
  const built = [...new Set([...implied, ...filesOf('Build Include')])].filter((file) => !removed.has(file));
  return [
    { files: [...filesOf('PreDeploy Include')], at: startOf(project) },
    { files: built, at: placeOf('PreDeploy Include') },
    { files: [...filesOf('PostDeploy Include')], at: placeOf('PostDeploy Include') },
  ];
}
