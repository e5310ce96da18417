#include <smelt/smelt.h>
#include <stdio.h>

int main(void) {
  float x[] = {1, 2, 3, 10, 30, 50};
  float y[6];
  const int64_t shape[] = {2, 3};
  const smelt_tensor input = {
      .struct_size = sizeof(input), .data = x, .dtype = SMELT_F32, .rank = 2, .shape = shape};
  smelt_tensor output = input;
  output.data = y;

  smelt_program* program = NULL;
  smelt_context* context = NULL;
  smelt_status* status = smelt_program_load("standardise.smelt", &program);
  if (!status) status = smelt_context_create(program, NULL, &context);
  if (!status) status = smelt_context_run(context, &input, 1, &output, 1, NULL);
  if (!status) printf("%.3f %.3f %.3f\n", y[0], y[1], y[2]);
  if (status) puts(smelt_status_message(status));

  const smelt_code code = smelt_status_code(status);
  smelt_status_free(status);
  smelt_context_free(context);
  smelt_program_free(program);
  return code;
}
