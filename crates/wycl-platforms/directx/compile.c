// Compiles each .hlsl file in a folder with FXC or DXC, and the flags that wgpu gives them.
//
// Usage: compile fxc|dxc FOLDER
// Prints a line for each file: "ok" or "FAILED", seconds of processor time, and its name.
#define COBJMACROS
#include <d3dcompiler.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

// DXC's interfaces, as far as they are called here. MinGW has no header for them.
typedef struct { const void *text; SIZE_T size; UINT encoding; } Source;
typedef struct Result { struct { void *unknown[3]; HRESULT (*status)(struct Result *, HRESULT *); void *output; HRESULT (*errors)(struct Result *, ID3DBlob **); } *methods; } Result;
typedef struct Dxc { struct { void *unknown[3]; HRESULT (*compile)(struct Dxc *, const Source *, const wchar_t **, UINT32, void *, const IID *, Result **); } *methods; } Dxc;
static const CLSID DXC_CLASS = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const IID DXC_COMPILER_3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const IID DXC_RESULT = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

static HRESULT with_fxc(const char *text, size_t size, ID3DBlob **errors) {
    pD3DCompile compile = (pD3DCompile)GetProcAddress(LoadLibraryA("d3dcompiler_47.dll"), "D3DCompile");
    ID3DBlob *code;
    return compile(text, size, NULL, NULL, NULL, "wycl_main", "cs_5_1", D3DCOMPILE_ENABLE_STRICTNESS, 0, &code, errors);
}

static HRESULT with_dxc(const char *text, size_t size, ID3DBlob **errors) {
    static Dxc *dxc;
    HRESULT (*create)(const CLSID *, const IID *, Dxc **) = (void *)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    HRESULT status = dxc ? S_OK : create(&DXC_CLASS, &DXC_COMPILER_3, &dxc);
    const wchar_t *flags[] = {L"-E", L"wycl_main", L"-T", L"cs_6_0", L"-HV", L"2018", L"-no-warnings", L"-Ges"};
    Source source = {text, size, CP_UTF8};
    Result *result;
    if (SUCCEEDED(status)) status = dxc->methods->compile(dxc, &source, flags, ARRAYSIZE(flags), NULL, &DXC_RESULT, &result);
    if (FAILED(status)) return status;
    result->methods->status(result, &status);
    result->methods->errors(result, errors);
    IUnknown_Release((IUnknown *)result);
    return status;
}

static double processor_seconds(void) {
    FILETIME start, end;
    ULONGLONG kernel, user;
    GetProcessTimes(GetCurrentProcess(), &start, &end, (FILETIME *)&kernel, (FILETIME *)&user);
    return (kernel + user) * 1e-7;
}

int main(int argc, char **argv) {
    static char text[1 << 24];
    WIN32_FIND_DATAA file;
    if (argc != 3 || !SetCurrentDirectoryA(argv[2])) return 2;
    HANDLE search = FindFirstFileA("*.hlsl", &file);
    if (search == INVALID_HANDLE_VALUE) return 2;

    int failures = 0;
    do {
        FILE *input = fopen(file.cFileName, "rb");
        size_t size = fread(text, 1, sizeof text, input);
        fclose(input);
        ID3DBlob *errors = NULL;
        double start = processor_seconds();
        HRESULT status = (strcmp(argv[1], "fxc") == 0 ? with_fxc : with_dxc)(text, size, &errors);
        printf("%s\t%.2f\t%s\n", FAILED(status) ? "FAILED" : "ok", processor_seconds() - start, file.cFileName);
        if (FAILED(status) && errors) printf("%.*s\n", (int)ID3D10Blob_GetBufferSize(errors), (char *)ID3D10Blob_GetBufferPointer(errors));
        fflush(stdout);
        failures += FAILED(status);
    } while (FindNextFileA(search, &file));
    return failures > 0;
}
