// The language server. It speaks over IPC, or over standard input and output with --stdio.
import { createConnection } from 'vscode-languageserver/node';
import { serve } from './server';

serve(createConnection());
