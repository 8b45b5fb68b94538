// From a written DAG to its manifest.
export { AdoptError, type Adopted, type AdoptOptions, adopt } from './adopt';
