import { describe, expect, test } from 'vitest';
import { UPSTREAM } from '../run/example';
import { WAREHOUSE } from '../support/cli';
import { exampleOn, NO_SERVER, scratchDatabase } from './support';

const LOAD = Object.keys(UPSTREAM).filter((id) => id !== 'fail_run');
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

  test('loads, loads again, follows changes, stops at bad data and reloads', { timeout: 600_000 }, async () => {
    const { run, runGreen } = exampleOn(WAREHOUSE, uri());
    async function loadTaskByTask() {
      for (const [index, id] of LOAD.entries()) await runGreen([id], ...(index === 0 ? ['--new-run'] : []));
    }

    await loadTaskByTask();
    expect(await query(REPORT)).toEqual(FIRST_QUARTER);
    expect(await query(STAGED)).toEqual([['5', '10']]);
    expect(await query('SELECT COUNT(*) FROM dw.DimDate')).toEqual([['365']]);
    expect(await query(WATERMARKS)).toEqual([
      ['Customers', '2025-02-20 11:45:00.000'],
      ['Orders', '2025-03-27 10:25:00.000'],
    ]);

    await loadTaskByTask();
    expect(await query(STAGED)).toEqual([['0', '0']]);
    expect(await query(REPORT)).toEqual(FIRST_QUARTER);

    await query(`
      UPDATE src.Customers SET City = N'Gdańsk', ModifiedAt = '2025-04-01' WHERE CustomerId = 4;
      INSERT src.Orders VALUES (9001, 4, '2025-04-02', -3, 20.00, '2025-04-02');`);
    const stopped = await run(LOAD, '--new-run');
    expect(stopped.status).toBe(1);
    expect(stopped.errors).toMatchObject([
      { task: 'quality_gate', number: 50002, file: '07_quality/quality_gate.sql', line: 7 },
    ]);
    for (const _ of ['closes the batch', 'finds it closed']) await runGreen(['fail_run']);
    expect(await query(REPORT)).toEqual(FIRST_QUARTER);
    expect((await query(WATERMARKS))[1]).toEqual(['Orders', '2025-03-27 10:25:00.000']);

    await query("UPDATE src.Orders SET Quantity = 3, ModifiedAt = '2025-04-03' WHERE OrderId = 9001");
    await runGreen(LOAD, '--new-run');
    expect(await query(STAGED)).toEqual([['1', '1']]);
    expect(await query(REPORT)).toEqual([...FIRST_QUARTER, ['2025-04-01', '1', '60.00', '5431.09']]);

    await query('DELETE src.Orders WHERE OrderId = 1001');
    await runGreen(LOAD, '--new-run', '--param', 'full_reload=true', '--param', "note=O'Neil's; --");
    expect((await query(REPORT))[0]).toEqual(['2025-01-01', '2', '1051.99', '1051.99']);
    expect(
      await query(`SELECT f.OrderId, c.City, c.ValidTo FROM dw.FactSales AS f
        JOIN dw.DimCustomer AS c ON c.CustomerKey = f.CustomerKey WHERE c.CustomerId = 4 ORDER BY f.OrderId`),
    ).toEqual([
      ['1005', 'Kraków', '2025-04-01 00:00:00.000'],
      ['1009', 'Kraków', '2025-04-01 00:00:00.000'],
      ['9001', 'Gdańsk', null],
    ]);
    expect(await query('SELECT Status, IsFullReload, Note FROM etl.Batch ORDER BY BatchId')).toEqual([
      ['Succeeded', '0', 'Routine load'],
      ['Succeeded', '0', 'Routine load'],
      ['Failed', '0', 'Routine load'],
      ['Succeeded', '0', 'Routine load'],
      ['Succeeded', '1', "O'Neil's; --"],
    ]);
  });
});
