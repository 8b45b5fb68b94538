// How each task stands in the current run, as a tag on its card's lower edge. It takes no room, so nothing moves.
import { countsInWords, duration, STATES, summaryState, type TaskProgress } from '../../src/run/states';
import { type Drawing, drawIcon, placed, rectangle, text } from './draw';
import type { Layout, SvgGroup } from './geometry';
import { tasksOf } from './scene';
import { spokenLabel } from './tips';

const HEIGHT = 15;

type Tag = { label: ReturnType<typeof text>; ground: ReturnType<typeof rectangle> };

export function createRunMarks() {
  let progress = new Map<string, TaskProgress>();
  let receivedAt = 0;
  let clocks: (() => void)[] = [];
  setInterval(() => {
    for (const tick of clocks) tick();
  }, 250);

  function paint({ drawing, layout }: { drawing: Drawing; layout: Layout }): void {
    clocks = [];
    const tags: Tag[] = [];
    for (const [node, element] of drawing) {
      if (!('type' in node) || (node.type !== 'task' && node.type !== 'folded')) continue;
      const tasks = tasksOf(node).flatMap((id) => progress.get(id) ?? []);
      const [state, own] = [summaryState(tasks), node.type === 'task' ? tasks[0] : undefined];
      const card = element.attr('data-state', state ?? null).select<SVGGElement>('.card') as SvgGroup;
      const spoken = own ? STATES[own.state].word : countsInWords(tasks);
      card.attr('aria-label', [spokenLabel(node), spoken].filter(Boolean).join(', '));
      card.select('.standing').remove();
      if (!state) continue;

      const y = (layout.boxes.get(node.key)?.height ?? 0) - HEIGHT / 2 + 1;
      const tag = placed(card, { x: 6, y }).attr('class', 'standing');
      const ground = rectangle(tag, { width: 0, height: HEIGHT }, HEIGHT / 2);
      drawIcon(tag, STATES[state].icon, { x: 1.5, y: 1.5 }, 12);
      const words = () => (own ? wordsOf(own, performance.now() - receivedAt) : share(tasks, tasksOf(node).length));
      const label = text(tag, 'standing-text', words(), { x: 16, y: HEIGHT / 2 });
      tags.push({ label, ground });
      if (own && STATES[state].active) clocks.push(() => fit([{ label: label.text(words()), ground }]));
    }
    fit(tags);
  }

  return {
    paint,
    set(tasks: [string, TaskProgress][]): void {
      progress = new Map(tasks);
      receivedAt = performance.now();
    },
  };
}

/** All are measured before any is sized, since each turn from writing to reading lays the page out. */
function fit(tags: Tag[]): void {
  const widths = tags.map(({ label }) => label.node()?.getComputedTextLength() ?? 0);
  for (const [at, { ground }] of tags.entries()) ground.attr('width', 21 + (widths[at] ?? 0));
}

function wordsOf({ state, elapsed }: TaskProgress, since: number): string {
  const { word, active } = STATES[state];
  if (elapsed === undefined) return word.toLowerCase();
  const time = duration(elapsed + (active ? since : 0));
  return state === 'success' || state === 'running' ? time : `${word.toLowerCase()} · ${time}`;
}

/** Of a folded group: how many of its tasks are in the state that its icon shows. */
function share(tasks: TaskProgress[], all: number): string {
  const state = summaryState(tasks);
  return `${tasks.filter((task) => task.state === state).length} of ${all}`;
}
