/**
 * A build plugin that turns crc-32 into an ES module, through the package's own switch. As CommonJS, it would make
 * widemargin/predict load the bundler's runtime as one more file. The functions for strings lose their exports, so that
 * the bundler drops them.
 */
export const crcAsModule = {
  name: 'crc-as-module',
  transform: {
    filter: { id: /node_modules.crc-32\b/ },
    handler: (code) =>
      `${code.replace('typeof DO_NOT_EXPORT_CRC', "'defined'").replaceAll(/^CRC32\.b?str = .*/gm, '')}\nexport default CRC32;`,
  },
};
