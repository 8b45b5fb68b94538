import type { Selection } from 'd3-selection';
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from 'd3-zoom';
import { type Box, type Size, type SvgGroup, scaleToFit } from './geometry';

export interface Transform {
  x: number;
  y: number;
  k: number;
}

const MARGIN = 16;

/** Pans and zooms `canvas` inside `svg`. `onMove` hears of every move but those of `fit` and `restore`. */
export function createViewport(
  svg: Selection<SVGSVGElement, undefined, null, undefined>,
  canvas: SvgGroup,
  onMove: (transform: Transform) => void,
) {
  const element = svg.node() as SVGSVGElement;
  let isPlacing = false;
  const behaviour = zoom<SVGSVGElement, undefined>()
    .scaleExtent([0.01, 3])
    .clickDistance(4)
    .on('zoom', ({ transform }: D3ZoomEvent<SVGSVGElement, undefined>) => {
      canvas.attr('transform', transform.toString());
      if (!isPlacing) onMove({ x: transform.x, y: transform.y, k: transform.k });
    });
  svg.call(behaviour).on('dblclick.zoom', null);

  function restore({ x, y, k }: Transform) {
    isPlacing = true;
    behaviour.transform(svg, zoomIdentity.translate(x, y).scale(k));
    isPlacing = false;
  }

  function room(): Size {
    const { width, height } = element.getBoundingClientRect();
    return { width: Math.max(MARGIN, width - 2 * MARGIN), height: Math.max(MARGIN, height - 2 * MARGIN) };
  }

  function panBy(dx: number, dy: number) {
    const { k } = zoomTransform(element);
    behaviour.translateBy(svg, dx / k, dy / k);
  }

  return {
    restore,
    room,
    panBy,
    zoomBy: (factor: number) => behaviour.scaleBy(svg, factor),
    fit(bounds: Box) {
      const { width, height } = room();
      const k = scaleToFit(bounds, { width, height });
      const x = MARGIN + (width - bounds.width * k) / 2 - bounds.x * k;
      const y = MARGIN + (height - bounds.height * k) / 2 - bounds.y * k;
      restore({ x, y, k });
    },
    scale: () => zoomTransform(element).k,
    centreOn({ x, y, width, height }: Box, k: number) {
      behaviour.scaleTo(svg, k);
      behaviour.translateTo(svg, x + width / 2, y + height / 2);
    },
    bringIntoView(target: Element) {
      const [inner, outer] = [target.getBoundingClientRect(), element.getBoundingClientRect()];
      const overshoot = (before: number, after: number) => {
        if (before > 0) return before + MARGIN;
        return after < 0 ? after - MARGIN : 0;
      };
      const dx = overshoot(outer.left - inner.left, outer.right - inner.right);
      const dy = overshoot(outer.top - inner.top, outer.bottom - inner.bottom);
      if (dx || dy) panBy(dx, dy);
    },
  };
}
