// The driver alone: it reads every row of a query, and does nothing with them but count.
import { Connection, Request } from 'tedious';

const [port, expected] = process.argv.slice(2).map(Number);
const connection = new Connection({
  server: '127.0.0.1',
  authentication: { type: 'default', options: { userName: 'bench', password: 'bench' } },
  options: { port, encrypt: false, requestTimeout: 0 },
});
connection.connect((error) => {
  if (error) throw error;
  let rows = 0;
  const request = new Request('SELECT * FROM Sales', (failure) => {
    if (failure || rows !== expected) throw failure ?? new Error(`Read ${rows} rows.`);
    connection.close();
  });
  connection.execSqlBatch(request.on('row', () => rows++));
});
