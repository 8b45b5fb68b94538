// A task's `outlets`, `inlets` and `announce`.
import { type Diagnostic, diagnostic, type FileSpan } from '../../base';
import { type Layer, mergedKeys, taskSettings } from '../layers';
import { itemPaths, readAsset } from './assets';
import type { Asset } from './types';

export interface TaskAssets {
  outlets: PlacedAsset[];
  inlets: PlacedAsset[];
  /** The tables that it writes are outlets too. */
  announce: boolean;
}

export interface PlacedAsset {
  asset: Asset;
  at: FileSpan;
}

export function readTaskAssets(layers: Layer[], errors: Diagnostic[]): TaskAssets | undefined {
  const keys = mergedKeys(layers);
  if (!keys.outlets && !keys.inlets && !keys.announce) return undefined;
  const { connId } = taskSettings(keys);
  const read = (key: 'outlets' | 'inlets'): PlacedAsset[] => {
    const rival = layers.findLast((one) => one.keys.args?.[key] !== undefined);
    if (rival && (keys[key] || (key === 'outlets' && keys.announce))) {
      const message = `The task also has '${keys[key] ? key : 'announce'}'. Move these to its own key '${key}'.`;
      errors.push(diagnostic('invalid-value', rival.yaml.keyAt([...rival.path, 'args', key]), message));
    }
    const layer = layers.findLast((one) => one.keys[key] !== undefined);
    if (!layer) return [];
    const { yaml } = layer;
    return itemPaths(yaml, [...layer.path, key]).flatMap((path) => {
      const asset = readAsset({ yaml, connId, errors }, path);
      return asset ? [{ asset, at: yaml.valueAt(path) }] : [];
    });
  };
  return { outlets: read('outlets'), inlets: read('inlets'), announce: keys.announce ?? false };
}
