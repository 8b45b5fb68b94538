import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { UPSTREAM } from '../run/example';
import { WAREHOUSE } from '../support/cli';
import { exampleOn, NO_SERVER, scratchDatabase } from './support';

const ALL_WELL = { ...Object.fromEntries(Object.keys(UPSTREAM).map((id) => [id, 'success'])), fail_run: 'skipped' };
const BATCHES = 'SELECT Status FROM etl.Batch ORDER BY BatchId';
const REPORT = 'SELECT MonthStart, OrderCount, Amount, YearToDate FROM rpt.MonthlySales ORDER BY MonthStart';
const WATERMARKS = 'SELECT SourceTable, LoadedUpTo FROM etl.Watermark ORDER BY SourceTable';
const STAGED = 'SELECT (SELECT COUNT(*) FROM stg.Customers), (SELECT COUNT(*) FROM stg.Orders)';
const FIRST_QUARTER = [
  ['2025-01-01', '3', '1531.99', '1531.99'],
  ['2025-02-01', '3', '906.90', '2438.89'],
  ['2025-03-01', '4', '2932.20', '5371.09'],
];

describe.skipIf(NO_SERVER)('the example', () => {
  const { uri, query } = scratchDatabase();

  test('loads, stops at a bad order, resumes once it is mended, and reloads', { timeout: 600_000 }, async () => {
    const { run, runGreen } = exampleOn(WAREHOUSE, uri());
    const source = exampleOn(path.join(WAREHOUSE, '../source_changes'), uri());

    expect(await runGreen([])).toEqual(ALL_WELL);
    expect(await query(REPORT)).toEqual(FIRST_QUARTER);
    expect(await query(STAGED)).toEqual([['5', '10']]);
    expect(await query('SELECT COUNT(*) FROM dw.DimDate')).toEqual([['365']]);
    expect(await query(WATERMARKS)).toEqual([
      ['Customers', '2025-02-20 11:45:00.000'],
      ['Orders', '2025-03-27 10:25:00.000'],
    ]);

    await runGreen([]);
    expect(await query(STAGED)).toEqual([['0', '0']]);
    expect(await query(REPORT)).toEqual(FIRST_QUARTER);

    const watermarks = await query(WATERMARKS);
    expect(await source.runGreen([], '--param', 'change=bad_order')).toMatchObject({
      add_orders: 'skipped',
      add_bad_order: 'success',
      mend_bad_order: 'skipped',
      count_after: 'success',
    });
    expect(await run([])).toMatchObject({
      status: 1,
      errors: [{ task: 'quality_gate', number: 50002, file: '07_quality/quality_gate.sql', line: 7 }],
      states: { 'publish.02_watermarks': 'upstream_failed', end_run: 'upstream_failed', fail_run: 'success' },
    });
    expect((await query(BATCHES)).flat()).toEqual(['Succeeded', 'Succeeded', 'Failed']);
    expect(await query(WATERMARKS)).toEqual(watermarks);
    expect(await query(REPORT)).toEqual(FIRST_QUARTER);

    await source.runGreen([], '--param', 'change=mend_order');
    // The bad order is in the fact by now, so the gate alone fails again.
    const resumed = await run([], '--resume');
    expect(resumed).toMatchObject({ status: 1, errors: [{ task: 'quality_gate' }] });
    expect(resumed.states).not.toHaveProperty('start_run');
    expect(await runGreen(['extract'], '--resume')).toMatchObject({ end_run: 'success', fail_run: 'skipped' });
    expect((await query(BATCHES)).flat()).toEqual(['Succeeded', 'Succeeded', 'Succeeded']);
    expect(await query(STAGED)).toEqual([['0', '1']]);
    expect((await query(REPORT)).slice(3).map((month) => month.slice(1, 3))).toEqual([['1', '60.00']]);
    expect(await query(WATERMARKS)).not.toEqual(watermarks);

    await query(`
      UPDATE src.Customers SET City = N'Gdańsk', ModifiedAt = '2025-04-01' WHERE CustomerId = 4;
      INSERT src.Orders VALUES (9002, 4, '2025-04-02', 3, 20.00, '2025-04-02');
      DELETE src.Orders WHERE OrderId = 1001`);
    await runGreen([], '--param', 'full_reload=true', '--param', "note=O'Neil's; --");
    expect((await query(REPORT))[0]).toEqual(['2025-01-01', '2', '1051.99', '1051.99']);
    expect(
      await query(`SELECT f.OrderId, c.City, c.ValidTo FROM dw.FactSales AS f
        JOIN dw.DimCustomer AS c ON c.CustomerKey = f.CustomerKey WHERE c.CustomerId = 4 ORDER BY f.OrderId`),
    ).toEqual([
      ['1005', 'Kraków', '2025-04-01 00:00:00.000'],
      ['1009', 'Kraków', '2025-04-01 00:00:00.000'],
      ['9002', 'Gdańsk', null],
    ]);
    expect(await query('SELECT Status, IsFullReload, Note FROM etl.Batch ORDER BY BatchId')).toEqual([
      ['Succeeded', '0', 'Routine load'],
      ['Succeeded', '0', 'Routine load'],
      ['Succeeded', '0', 'Routine load'],
      ['Succeeded', '1', "O'Neil's; --"],
    ]);
  });
});
