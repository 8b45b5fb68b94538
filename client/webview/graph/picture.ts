// The graph as a PNG, to paste into a pull request or a chat.
import type { Box } from './geometry';
import { TASK } from './shape';

const MARGIN = 24;
const HEADING = 30;
/** A browser refuses a canvas much larger than this. */
const LONGEST_SIDE = 8000;

/** An image can't see the page's style sheet, so these are written on each element. */
const PAINT = [
  'color',
  'fill',
  'stroke',
  'stroke-width',
  'stroke-dasharray',
  'font-family',
  'font-size',
  'font-weight',
  'dominant-baseline',
  'text-rendering',
];

/** All of `drawing`, whatever the zoom, in the theme's colours and without its buttons. */
export async function pictureOf(drawing: SVGGElement, bounds: Box, title: string): Promise<Blob> {
  const [width, height] = [bounds.width + 2 * MARGIN, bounds.height + 2 * MARGIN + HEADING];
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height));
  const canvas = new OffscreenCanvas(Math.ceil(width * scale), Math.ceil(height * scale));

  const svg = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
  svg.setAttribute('viewBox', [bounds.x - MARGIN, bounds.y - MARGIN - HEADING, width, height].join(' '));
  svg.setAttribute('width', `${canvas.width}`);
  svg.setAttribute('height', `${canvas.height}`);
  svg.append(...paintedCopy(drawing).children);
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`;
  await image.decode();

  const page = getComputedStyle(document.body);
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  context.fillStyle = page.backgroundColor;
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0);
  context.scale(scale, scale);
  context.fillStyle = page.color;
  context.font = `600 15px ${page.fontFamily}`;
  context.fillText(title, MARGIN, MARGIN + 10, bounds.width);
  return canvas.convertToBlob();
}

function paintedCopy(drawing: SVGGElement): Element {
  const copy = drawing.cloneNode(true) as Element;
  const copies = copy.querySelectorAll('*');
  drawing.classList.add('still');
  drawing.querySelectorAll('*').forEach((element, index) => {
    const style = getComputedStyle(element);
    for (const name of PAINT) copies[index]?.setAttribute(name, style.getPropertyValue(name));
  });
  drawing.classList.remove('still');
  for (const button of copy.querySelectorAll('.run')) button.remove();
  for (const label of copy.querySelectorAll('.task text')) {
    label.setAttribute('dx', `${(TASK.runWidth - TASK.padding) / 2}`);
  }
  return copy;
}
