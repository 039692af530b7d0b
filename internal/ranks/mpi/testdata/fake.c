// A stand-in for libmpi with one rank, which grants the thread level GRANTED. With STANDARD it has MPI 5's interface.
#include <string.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) { *provided = GRANTED; return 0; }
int MPI_Get_library_version(char *text, int *length) { *length = strlen(strcpy(text, "Fake MPICH")); return 0; }
int MPI_Initialized(int *flag) { *flag = 0; return 0; }
int MPI_Comm_rank(long comm, int *rank) { *rank = 0; return 0; }
int MPI_Comm_size(long comm, int *size) { *size = 1; return 0; }
#ifdef STANDARD
int MPI_Abi_get_version(int *major, int *minor) { *major = 1; *minor = 0; return 0; }
#endif

#define NOTHING(name) int name(void) { return 0; }
NOTHING(MPI_Finalize) NOTHING(MPI_Comm_set_errhandler) NOTHING(MPI_Error_string)
NOTHING(MPI_Isend) NOTHING(MPI_Irecv) NOTHING(MPI_Testsome)
